// A recording's sound: decoded once, then played and analysed in the browser.
const RATE = 16000;
const FRAME = 160; // samples: 10 ms

class Sound {
  static #context;
  static #playing;

  // `picture` comes from pictures.py. Its `origin` is where in the recording the sound begins.
  static async from(picture) {
    const decoder = new OfflineAudioContext(1, 1, RATE);
    return new Sound(await decoder.decodeAudioData(bytes(picture.sound).buffer), picture);
  }

  constructor(buffer, { origin, duration, formants }) {
    Object.assign(this, { buffer, start: origin, end: origin + duration, formants: bytes(formants) });
    this.samples = buffer.getChannelData(0).slice(); // Firefox empties the original when it is played
    this.peaks = new Float32Array(Math.ceil(this.samples.length / FRAME));
    this.samples.forEach((sample, n) => {
      const frame = Math.floor(n / FRAME);
      this.peaks[frame] = Math.max(this.peaks[frame], Math.abs(sample));
    });
  }

  sampleAt(time) {
    return Math.max(0, Math.round((time - this.start) * RATE));
  }

  // The greatest amplitude between two times, and the sample near which it lies.
  loudest(start, end) {
    const from = this.sampleAt(start), to = Math.max(this.sampleAt(end), from + 1);
    const step = to - from > 2 * FRAME ? FRAME : 1;
    const values = step === 1 ? this.samples : this.peaks;
    let peak = 0, at = from;
    for (let n = Math.floor(from / step); n < to / step; n++) {
      if (Math.abs(values[n]) <= peak || n >= values.length) continue;
      peak = Math.abs(values[n]);
      at = step === 1 ? from : (n + 0.5) * FRAME;
    }
    return { peak, at };
  }

  // `follow` is given the time at each frame of the screen, and null when the sound has ended.
  play(start, end, follow = () => {}) {
    Sound.stop();
    const context = (Sound.#context ??= new AudioContext());
    const source = new AudioBufferSourceNode(context, { buffer: this.buffer });
    const from = Math.max(start, this.start), began = context.currentTime;
    const playing = (Sound.#playing = { source, follow });
    source.connect(context.destination);
    source.onended = () => Sound.#playing === playing && Sound.stop();
    source.start(0, from - this.start, Math.max(0, Math.min(end, this.end) - from));
    const tick = () => {
      if (Sound.#playing !== playing) return;
      follow(from + context.currentTime - began);
      requestAnimationFrame(tick);
    };
    tick();
  }

  static stop() {
    const playing = Sound.#playing;
    Sound.#playing = null;
    playing?.source.stop();
    playing?.follow(null);
  }

  static get playing() {
    return Boolean(Sound.#playing);
  }
}
