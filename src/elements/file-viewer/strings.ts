export const viewerStrings = {
  'file.close': 'Close the file',
  'file.loading': 'Loading…',
  'file.empty': 'This file is empty.',
  'file.reported': 'As the agent reported it. It may be only a part of the file.',
};

export type ViewerStringKey = keyof typeof viewerStrings;
