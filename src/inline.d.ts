/** The build bundles the script or style sheet that is named, and gives its minified text. */
declare module '*?inline' {
  const text: string;
  export default text;
}
