// The bundler gives each of the manual's example files, and each standard theory, as its text.
declare module "examples/*" {
  const text: string;
  export default text;
}

declare module "theories/*" {
  const text: string;
  export default text;
}
