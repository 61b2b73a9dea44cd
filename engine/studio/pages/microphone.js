// Record from the microphone, with none of the browser's cleaning and as little loss as it offers.
const RAW = { echoCancellation: false, noiseSuppression: false, autoGainControl: false, channelCount: 1 };
const LOSSLESS = "audio/webm;codecs=pcm";

// Show the time and the level on the button. The result ends that.
function meter(control, stream, stop) {
  const context = new AudioContext(), analyser = new AnalyserNode(context), began = performance.now();
  const samples = new Float32Array(analyser.fftSize);
  context.createMediaStreamSource(stream).connect(analyser);
  const timer = setInterval(() => {
    const seconds = (performance.now() - began) / 1000;
    analyser.getFloatTimeDomainData(samples);
    control.textContent = `Stop (${Math.floor(seconds)} s)`;
    control.style.setProperty("--level", Math.sqrt(Math.max(...samples.map(Math.abs))));
    if (seconds >= data.longest_s - 2) stop();
  }, 100);
  return () => {
    clearInterval(timer);
    context.close();
  };
}

// Make a button start and stop recording. `use` is given the key of the new recording, and what
// `onStart` returned. `onStop` is called as soon as the microphone is off.
function recordWith(control, name, use, { onStart, onStop } = {}) {
  const label = control.textContent;
  let recorder = null;
  control.onclick = () => (recorder ? recorder.stop() : busy(control, async () => {
    Sound.stop();
    const stream = await navigator.mediaDevices.getUserMedia({ audio: RAW }).catch((error) => {
      throw new Error(`No microphone (${error.message}). Allow it for this page, or open a file instead.`);
    });
    recorder = new MediaRecorder(stream, MediaRecorder.isTypeSupported(LOSSLESS) ? { mimeType: LOSSLESS } : { audioBitsPerSecond: 256000 });
    const endMeter = meter(control, stream, () => recorder.stop()), context = onStart?.();
    recorder.ondataavailable = async ({ data: sound }) => {
      recorder = null;
      endMeter();
      stream.getTracks().forEach((track) => track.stop());
      control.classList.remove("on");
      control.textContent = label;
      onStop?.();
      await use((await ask("upload", sound, { name })).key, context);
    };
    recorder.start();
    control.classList.add("on");
  }));
}
