// Hands the microphone's samples to form.html, as 16-bit integers in chunks of 40 ms.
class Capture extends AudioWorkletProcessor {
  chunk = new Int16Array(Math.round(0.04 * sampleRate));
  filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.chunk[this.filled++] = 32767 * Math.max(-1, Math.min(1, sample));
      if (this.filled === this.chunk.length) {
        this.port.postMessage(this.chunk);
        this.filled = 0;
      }
    }
    return true;
  }
}

registerProcessor("capture", Capture);
