// The value is {name, size, points}. A built-in pose keeps its name until a joint is dragged.
const canvas = element.querySelector("canvas"), context = canvas.getContext("2d");
let pose = null, held = -1;

function draw() {
  [canvas.width, canvas.height] = pose.size.map((side) => (side * 600) / Math.max(...pose.size));
  const zoom = canvas.width / pose.size[0], hue = (index) => `hsl(${20 * index} 100% 50%)`;
  context.scale(zoom, zoom);
  context.lineWidth = 6 / zoom;
  props.limbs.forEach(([start, end], index) => {
    if (!pose.points[start] || !pose.points[end]) return;
    context.strokeStyle = hue(index);
    context.stroke(new Path2D(`M${pose.points[start]} L${pose.points[end]}`));
  });
  pose.points.forEach((point, index) => {
    if (!point) return;
    context.fillStyle = hue(index);
    context.beginPath();
    context.arc(...point, 8 / zoom, 0, 7);
    context.fill();
  });
}

const place = (event) => [event.offsetX, event.offsetY].map((at) => (at * pose.size[0]) / canvas.clientWidth);

canvas.onpointerdown = (event) => {
  const [x, y] = place(event), gaps = pose.points.map((at) => (at ? Math.hypot(at[0] - x, at[1] - y) : Infinity));
  held = Math.min(...gaps) < 0.08 * pose.size[1] ? gaps.indexOf(Math.min(...gaps)) : -1;
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  if (held < 0) return;
  pose.points[held] = place(event).map((at, axis) => Math.min(Math.max(at, 1), pose.size[axis] - 1));
  draw();
};
canvas.onlostpointercapture = () => {
  if (held >= 0) props.value = { ...pose, name: null };
  held = -1;
};

function show() {
  pose = JSON.parse(JSON.stringify(props.value));
  draw();
}
watch("value", show);
show();
