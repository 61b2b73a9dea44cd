// A wide-band spectrogram, one column for each pixel. One scale serves the whole recording.
class Spectrogram {
  static SIZE = 256;
  static ROWS = 128;
  static RANGE_DB = 60;
  static LEAST_TOP_DB = -5; // so that a recording of nothing is drawn as nothing

  #fft = new plots.FFT(Spectrogram.SIZE);
  #window = Float32Array.from({ length: FRAME }, (_, n) => Math.sin((Math.PI * (n + 0.5)) / FRAME) ** 2);
  #input = new Float32Array(Spectrogram.SIZE);
  #output = this.#fft.createComplexArray();

  constructor(sound) {
    this.sound = sound;
    this.top = Spectrogram.LEAST_TOP_DB;
    const step = Math.max(0.02, (sound.end - sound.start) / 2000);
    for (let time = sound.start; time < sound.end; time += step) {
      this.top = Math.max(this.top, ...this.#levels(sound.loudest(time, time + step).at));
    }
  }

  // dB in each row around a sample, with the treble lifted as is usual.
  #levels(centre) {
    const { samples } = this.sound, first = Math.round(centre - FRAME / 2), out = this.#output;
    this.#window.forEach((weight, n) => {
      this.#input[n] = weight * ((samples[first + n] ?? 0) - 0.95 * (samples[first + n - 1] ?? 0));
    });
    this.#fft.realTransform(out, this.#input);
    const levels = new Float32Array(Spectrogram.ROWS);
    for (let row = 0; row < levels.length; row++) {
      levels[row] = 10 * Math.log10(out[2 * row] ** 2 + out[2 * row + 1] ** 2 + 1e-12);
    }
    return levels;
  }

  picture(start, end, width) {
    const { ROWS, RANGE_DB } = Spectrogram, image = new ImageData(width, ROWS), each = (end - start) / width;
    for (let column = 0; column < width; column++) {
      const { at } = this.sound.loudest(start + column * each, start + (column + 1) * each);
      this.#levels(at).forEach((level, row) => {
        const dark = Math.min(1, Math.max(0, 1 + (level - this.top) / RANGE_DB)) ** 1.5;
        const pixel = 4 * ((ROWS - 1 - row) * width + column);
        image.data[pixel] = 250 - 238 * dark;
        image.data[pixel + 1] = 251 - 222 * dark;
        image.data[pixel + 2] = 253 - 185 * dark;
        image.data[pixel + 3] = 255;
      });
    }
    const sheet = new OffscreenCanvas(width, ROWS);
    sheet.getContext("2d").putImageData(image, 0, 0);
    return sheet;
  }
}
