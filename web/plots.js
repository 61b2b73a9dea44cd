// What every page uses to draw, as the global `plots`.
export { bin, extent, quantile } from "d3-array";
export { axisBottom } from "d3-axis";
export { brushX } from "d3-brush";
export { drag } from "d3-drag";
export { scaleLinear } from "d3-scale";
export { pointer, select } from "d3-selection";
export { line } from "d3-shape";
export { zoom, zoomIdentity } from "d3-zoom";
export { default as FFT } from "fft.js";
