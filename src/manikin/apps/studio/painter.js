// The value is {photo, map}: data URLs of a backdrop and of a PNG in the classes' exact colours.
const canvas = element.querySelector("canvas"), context = canvas.getContext("2d", { willReadFrequently: true });
const [size, undo] = ["input", ".undo"].map((query) => element.querySelector(query));
const brushes = [...element.querySelectorAll(".brush")];
let colour = brushes[1].dataset.colour, history = [], last = null, sent = null;

function publish() {
  sent = canvas.toDataURL("image/png");
  props.value = { ...props.value, map: sent };
  undo.disabled = !history.length;
}

async function show() {
  const { photo, map } = props.value ?? {};
  if (map === sent) return;
  const image = Object.assign(new Image(), { src: map ?? "" });
  [canvas.width, canvas.height] = map ? await image.decode().then(() => [image.width, image.height]) : [256, 512];
  map ? context.drawImage(image, 0, 0) : context.fillRect(0, 0, canvas.width, canvas.height);
  canvas.parentElement.style.backgroundImage = photo ? `url(${photo})` : "none";
  canvas.style.opacity = photo ? 0.6 : 1;
  [history, undo.disabled] = [[], true];
}

// Rows of whole pixels, since a drawn circle's soft edge would be no class's colour.
function dab(x, y) {
  const radius = Math.max(Math.round((size.value * canvas.height) / 1000), 1);
  for (let row = -radius; row <= radius; row++) {
    const half = Math.round(Math.sqrt(radius ** 2 - row ** 2));
    context.fillRect(Math.round(x) - half, Math.round(y) + row, 2 * half + 1, 1);
  }
}

function stroke(event) {
  const zoom = canvas.width / canvas.clientWidth, [x, y] = [event.offsetX * zoom, event.offsetY * zoom];
  const [fromX, fromY] = last ?? [x, y], steps = Math.ceil(Math.hypot(x - fromX, y - fromY)) + 1;
  context.fillStyle = colour;
  for (let step = 1; step <= steps; step++) dab(fromX + ((x - fromX) * step) / steps, fromY + ((y - fromY) * step) / steps);
  last = [x, y];
}

canvas.onpointerdown = (event) => {
  history = [...history.slice(-29), context.getImageData(0, 0, canvas.width, canvas.height)];
  canvas.setPointerCapture(event.pointerId);
  stroke(event);
};
canvas.onpointermove = (event) => last && stroke(event);
canvas.onlostpointercapture = () => ((last = null), publish());
undo.onclick = () => (context.putImageData(history.pop(), 0, 0), publish());
for (const brush of brushes) {
  brush.onclick = () => {
    colour = brush.dataset.colour;
    brushes.forEach((other) => other.setAttribute("aria-pressed", other === brush));
  };
}
watch("value", show);
show();
