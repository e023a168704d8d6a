import { bootstrapApplication } from '@angular/platform-browser';
import 'acp-elements';
import { App } from './app';

void bootstrapApplication(App);
