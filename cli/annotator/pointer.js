/** A `Pointer` turns the mouse, a pen or fingers on the stage into edits and moves of the view. */
export class Pointer {
  constructor(stage, view, editor, settings, onChange) {
    Object.assign(this, {stage, view, editor, settings, drag: null, at: null, fingers: new Map()});
    const listen = (type, handle) => stage.addEventListener(type, (event) => {
      const {left, top} = stage.getBoundingClientRect();
      event.preventDefault();
      handle.call(this, event, [event.clientX - left, event.clientY - top]);
      onChange();
    }, {passive: false});
    listen("pointerdown", this.press);
    listen("pointermove", this.move);
    listen("pointerup", this.release);
    listen("pointercancel", this.cancel);
    listen("pointerleave", () => (this.at = null));
    listen("contextmenu", () => {});
    listen("wheel", (event, at) => {
      // A pinch on a touchpad comes as a wheel with Ctrl, in much smaller steps.
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
      view.zoom(Math.exp(-Math.min(Math.max(pixels, -150), 150) / 450), at);
    });
  }

  /** Returns the image's pixel as [y, x], or null beyond the image. */
  pixelAt(at) {
    const [x, y] = this.view.toImage(at).map(Math.floor), {width, height} = this.editor.tree;
    return x >= 0 && y >= 0 && x < width && y < height ? [y, x] : null;
  }

  /** Returns the box that is being drawn, or null. */
  get box() {
    if (!this.drag || this.drag.tool !== "object" || !this.drag.hasMoved) return null;
    const {width, height} = this.editor.tree, [x0, y0] = this.drag.origin, [x1, y1] = this.view.toImage(this.drag.last);
    const box = [Math.min(y0, y1), Math.min(x0, x1), Math.max(y0, y1), Math.max(x0, x1)]
      .map((side, i) => Math.min(Math.max(Math.round(side), 0), i % 2 ? width : height));
    return box[0] < box[2] && box[1] < box[3] ? box : null;
  }

  /** A brush of the least size still covers the pixel under it. */
  get brushRadius() {
    return Math.max(this.settings().brush / 2 / this.view.scale, 0.72);
  }

  press(event, at) {
    document.activeElement.blur();
    this.stage.setPointerCapture(event.pointerId);
    this.fingers.set(event.pointerId, at);
    const {tool, adds, pans} = this.settings();
    const isOpposite = event.button === 2 || event.altKey || event.shiftKey || event.ctrlKey;
    this.drag = {
      tool: pans || event.button === 1 || this.fingers.size > 1 ? "pan" : tool,
      adds: adds !== isOpposite,
      start: at,
      last: at,
      origin: this.view.toImage(at),
    };
    if (this.drag.tool === "brush") this.paint(at, false);
  }

  paint(at, amends) {
    const {view, drag} = this;
    this.editor.brush(view.toImage(drag.last), view.toImage(at), this.brushRadius, drag.adds, amends);
  }

  move(event, at) {
    const {drag, fingers} = this, before = fingers.get(event.pointerId);
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    this.at = at;
    if (!drag || !before) return;
    fingers.set(event.pointerId, at);
    if (drag.tool === "pan") this.view.pan((at[0] - before[0]) / fingers.size, (at[1] - before[1]) / fingers.size);
    if (fingers.size === 2) {
      const other = [...fingers.values()].find((finger) => finger !== at);
      this.view.zoom((apart(at, other) + 1) / (apart(before, other) + 1), at.map((side, i) => (side + other[i]) / 2));
    }
    if (drag.tool === "brush") this.paint(at, true);
    // A hand slips a little in a click.
    drag.hasMoved = drag.hasMoved || apart(at, drag.start) > 5;
    drag.last = at;
  }

  release(event) {
    const {drag, box, editor} = this, pixel = drag && !drag.hasMoved && this.pixelAt(drag.start);
    this.cancel(event);
    if (box && drag.adds) editor.drawBox(box);
    else if (box) editor.removeBoxed(box);
    else if (pixel && drag.tool === "object") editor.click(pixel, drag.adds);
    else if (pixel && drag.tool === "region") editor.clickRegion(pixel, drag.adds);
  }

  cancel() {
    this.fingers.clear();
    this.drag = null;
  }
}
