import 'acp-elements';
import './elements.css';

export { default } from 'vitepress/theme';
