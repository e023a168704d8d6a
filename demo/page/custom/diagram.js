// This page holds the gateway's token, so the script is pinned by version and by hash.
const MERMAID = {
  src: 'https://cdn.jsdelivr.net/npm/mermaid@13.0.0/dist/mermaid.min.js',
  integrity: 'sha384-TxQHtmX41zT7+Usuq2Lc2q3Scx8O5jnvSSzQp9Gc4i6ikEsihcZ8gi3eLehP3b5F',
  crossOrigin: 'anonymous',
};

let loading;
let count = 0;

function loadMermaid() {
  return (loading ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement('script'), MERMAID);
    script.onload = () => resolve(window.mermaid);
    script.onerror = () => {
      loading = undefined;
      reject(new Error('Mermaid did not load. Check your connection.'));
    };
    document.head.append(script);
  }));
}

async function draw(figure, text) {
  try {
    const mermaid = await loadMermaid();
    mermaid.initialize({
      startOnLoad: false,
      suppressErrorRendering: true,
      // The text is the agent's: it gets no scripts, links or HTML labels.
      securityLevel: 'strict',
      htmlLabels: false,
      theme: 'neutral',
    });
    const { svg } = await mermaid.render(`diagram-${count++}`, text);
    figure.innerHTML = svg;
  } catch (error) {
    const caption = document.createElement('figcaption');
    caption.textContent = error.message;
    figure.append(caption);
  }
}

/** A `renderers.code`. A block shows as code while it streams, and as a diagram once it is whole. */
export function diagram({ language, text, complete }, previous) {
  if (language !== 'mermaid' || !complete) return undefined;
  if (previous?.dataset.source === text) return previous;
  const figure = Object.assign(document.createElement('figure'), { className: 'diagram' });
  figure.dataset.source = text;
  figure.append(Object.assign(document.createElement('pre'), { textContent: text }));
  void draw(figure, text);
  return figure;
}
