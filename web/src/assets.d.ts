// The bundler gives each of the manual's example files as its text.
declare module "examples/*" {
  const text: string;
  export default text;
}
