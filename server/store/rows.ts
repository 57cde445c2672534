/** Makes a row whose `columns` hold JSON, or null, into a record. */
export const parsing =
  <Parsed>(...columns: (keyof Parsed & string)[]) =>
  (row: Record<string, unknown>): Parsed => {
    for (const column of columns) row[column] &&= JSON.parse(row[column] as string);
    return row as Parsed;
  };
