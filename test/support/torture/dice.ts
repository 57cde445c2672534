import { hash } from 'node:crypto';

/** Choices that a seed fixes. */
export class Dice {
  private thrown = 0;

  constructor(private readonly seed: string) {}

  below(bound: number): number {
    return Number.parseInt(hash('sha1', `${this.seed} ${this.thrown++}`).slice(0, 8), 16) % bound;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)] as Item;
  }

  weighted<Name extends string>(weights: Record<Name, number>): Name {
    return this.pick(Object.entries<number>(weights).flatMap(([name, weight]) => Array(weight).fill(name)));
  }
}
