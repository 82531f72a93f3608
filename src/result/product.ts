/** As in package.json, which a browser cannot read. A test keeps the two alike. */
export const PRODUCT = { name: "weightspace", version: "0.1.0" } as const;
