// Counts a job's seconds on its button. Gradio's own spinner keeps a core of the browser's busy, which the job needs.
window.busy = (id, working) => {
  const button = document.getElementById(id);
  const start = Date.now();
  const count = () => (button.dataset.busy = `: working, ${Math.round((Date.now() - start) / 1000)} s`);
  clearInterval(button.clock);
  button.setAttribute("aria-busy", working);
  if (working) {
    count();
    button.clock = setInterval(count, 1000);
  }
};
