import HtmlWebpackPlugin from 'html-webpack-plugin';

export default {
  entry: ['../page.css', './src/main.tsx'],
  resolve: { extensions: ['.tsx', '...'] },
  module: { rules: [{ test: /\.tsx$/, loader: 'esbuild-loader', options: { target: 'es2022' } }] },
  experiments: { css: true },
  plugins: [new HtmlWebpackPlugin({ template: 'src/index.html' })],
};
