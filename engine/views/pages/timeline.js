// The time axis. Only what is in view is drawn, so a long recording costs no more than a short one.
class Timeline {
  static LANES = { wave: [0, 30], spectrum: [31, 112], cues: [145, 18], sounds: [165, 18] }; // top, height
  static HEIGHT = 184;
  static OPENING_S = 8; // how much of a long recording is in view at first
  static CLOSEST_S = 0.12;
  static SILENT = 0.01; // an amplitude under which no formants are drawn

  moments = [];
  cues = [];
  playhead = 0;

  // `choose` is called with a moment's number; `point` with a time at which there is none.
  constructor({ choose, point }) {
    Object.assign(this, { choose, point });
    this.zoom = plots.zoom()
      .filter((event) => (event.type === "wheel" ? event.ctrlKey : !event.button && event.touches?.length !== 1))
      .clickDistance(4)
      .on("zoom", ({ transform }) => this.#draw(transform));
    this.brush = plots.brushX().on("brush", ({ selection, sourceEvent }) => {
      if (sourceEvent && selection) this.view(...selection.map(this.whole.invert));
    }).on("end", ({ selection, sourceEvent }) => {
      if (sourceEvent && !selection) this.centre(this.whole.invert(plots.pointer(sourceEvent, $("brush"))[0]));
    });
    this.area = plots.select("#tracks").call(this.zoom).on("dblclick.zoom", null);
    const timeOf = (event) => this.x.invert(event.offsetX);
    $("tracks").onclick = (event) => this.sound && this.goTo(timeOf(event));
    $("tracks").onmousemove = (event) => this.sound && this.#describe(timeOf(event));
    $("tracks").addEventListener("wheel", ({ deltaX }) => {
      if (deltaX && this.sound) this.area.call(this.zoom.translateBy, -deltaX / this.transform.k, 0);
    }, { passive: true });
    $("zoom-in").onclick = () => this.#magnify(2);
    $("zoom-out").onclick = () => this.#magnify(1 / 2);
    $("zoom-all").onclick = () => this.view(this.sound.start, this.sound.end);
    $("play").onclick = () => (Sound.playing ? Sound.stop() : $("time").reportValidity() && this.play(this.playhead, Infinity));
    // A typed time takes effect on Enter, and also when the field loses the focus, as to Play.
    $("time").onchange = () => $("time").checkValidity() && this.goTo(this.#parseTimeField(), { play: false });
    $("go").onsubmit = (event) => {
      event.preventDefault();
      this.goTo(this.#parseTimeField());
    };
    onWidthChange($("lanes"), () => this.sound && this.#fit(...this.x.domain()));
  }

  open(sound) {
    Sound.stop();
    Object.assign(this, { sound, spectrogram: new Spectrogram(sound), playhead: sound.start, marked: null });
    this.show({ moments: [], cues: [] }, false);
    this.#fit(sound.start, sound.start + Timeline.OPENING_S);
  }

  show({ moments, cues }, draw = true) {
    Object.assign(this, { moments, cues });
    const length = this.sound.end - this.sound.start;
    this.select = choices($("moments"), moments.map((moment) => {
      const { kind, label, caption, doubtful, start, end } = moment;
      const element = make("button", `${kind} ${doubtful ? "doubt" : ""}`, make("b", "", label), make("small", "", caption));
      element.title = `${label} ${caption}, ${during(moment)}`.trim();
      element.style.left = `${(100 * (start - this.sound.start)) / length}%`;
      element.style.width = `${(100 * (end - start)) / length}%`;
      return element;
    }), (n) => {
      this.playhead = moments[n].start;
      this.choose(n);
      this.playMoment(moments[n]);
    });
    if (draw) this.#fit(...this.x.domain());
  }

  momentAt(time) {
    return this.moments.findIndex(({ start, end }) => start <= time && time < end);
  }

  playMoment({ start, end, playback = { start: start - 0.03, end: end + 0.03 } }) {
    this.play(playback.start, playback.end);
  }

  #parseTimeField() {
    return $("time").value.replace(",", ".").split(":").reduce((seconds, part) => 60 * seconds + parseFloat(part), 0);
  }

  // Select the time `asked`. With `play`, a word at that time is played.
  goTo(asked, { play = true } = {}) {
    const time = Math.min(Math.max(asked, this.sound.start), this.sound.end), n = this.momentAt(time);
    Sound.stop();
    if (n >= 0) this.choose(n);
    else this.point(time);
    if (n >= 0 && play) this.playMoment(this.moments[n]);
    this.reveal({ start: time, end: time });
    this.#movePlayhead((this.playhead = time));
    if (time !== asked) $("time").value = time.toFixed(2);
  }

  // Tint a stretch, such as the one that an operator looked at.
  mark(stretch) {
    this.marked = stretch;
    this.#place($("mark"), stretch);
  }

  reveal({ start, end }) {
    const [from, to] = this.x.domain();
    if (start < from || end > to) this.centre((start + end) / 2);
  }

  centre(time) {
    this.area.call(this.zoom.translateTo, this.whole(time), 0);
  }

  view(start, end) {
    const length = this.sound.end - this.sound.start;
    const shown = Math.min(Math.max(end - start, Timeline.CLOSEST_S), length);
    const from = Math.max(this.sound.start, Math.min(start, this.sound.end - shown));
    this.area.call(this.zoom.transform, plots.zoomIdentity.scale(length / shown).translate(-this.whole(from), 0));
  }

  play(start, end) {
    this.sound.play(start, end, (time) => {
      $("play").textContent = time === null ? "Play" : "Stop";
      if (time > this.x.domain()[1] && end === Infinity) this.view(time, time + this.#shown());
      this.#movePlayhead(time ?? this.playhead);
    });
  }

  #shown() {
    return this.x.domain()[1] - this.x.domain()[0];
  }

  // Zooming keeps the chosen moment in the middle.
  #magnify(factor) {
    const { start, end } = this.chosen ?? { start: this.playhead, end: this.playhead };
    const half = Math.max(this.#shown() / factor, Timeline.CLOSEST_S) / 2, middle = (start + end) / 2;
    this.view(middle - half, middle + half);
  }

  #fit(start, end) {
    const width = Math.max($("lanes").clientWidth, 1), { sound } = this;
    this.whole = plots.scaleLinear([sound.start, sound.end], [0, width]);
    this.zoom.extent([[0, 0], [width, 0]]).translateExtent([[0, 0], [width, 0]]);
    this.zoom.scaleExtent([1, Math.max(1, (sound.end - sound.start) / Timeline.CLOSEST_S)]);
    plots.select("#brush").call(this.brush.extent([[0, 0], [width, 18]]));
    const pen = this.#pen($("overview"), 18);
    this.#wave(pen, this.whole, 0, 18, "#98a2b6");
    pen.fillStyle = "#c2410c";
    for (const moment of this.moments.filter(({ doubtful }) => doubtful)) {
      pen.fillRect(this.whole(moment.start), 16, Math.max(2, this.whole(moment.end) - this.whole(moment.start)), 2);
    }
    this.view(start, end);
  }

  #pen(canvas, height) {
    canvas.width = this.whole.range()[1] * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `10.5px ${getComputedStyle(canvas).fontFamily}`;
    pen.textAlign = "center";
    return pen;
  }

  #draw(transform) {
    const { LANES } = Timeline, x = transform.rescaleX(this.whole), width = x.range()[1];
    const pen = this.#pen($("tracks"), Timeline.HEIGHT);
    Object.assign(this, { x, transform });
    this.#wave(pen, x, ...LANES.wave, "#39435a");
    pen.drawImage(this.spectrogram.picture(...x.domain(), width), 0, LANES.spectrum[0], width, LANES.spectrum[1]);
    this.#formants(pen, ...LANES.spectrum);
    for (const cue of this.cues) this.#box(pen, ...LANES.cues, "#e9ecf3", cue);
    for (const segment of this.moments.flatMap((moment) => moment.segments)) {
      this.#box(pen, ...LANES.sounds, segment.vowel ? "#dcd9f7" : "#efedfb", segment);
    }
    Object.assign($("moments").style, { width: `${width * transform.k}px`, left: `${transform.x}px` });
    const label = (time) => (x.domain()[1] < 60 || x.ticks(width / 80).some((tick) => tick % 1) ? `${time} s` : new Date(1000 * time).toISOString().slice(14, 19));
    const ticks = x.ticks(width / 80).filter((time) => x(time) > 16 && x(time) < width - 16);
    plots.select("#axis").call(plots.axisBottom(x).tickValues(ticks).tickSize(3).tickFormat(label));
    plots.select("#brush").call(this.brush.move, x.domain().map(this.whole));
    this.mark(this.marked);
    this.#movePlayhead(this.playhead);
  }

  #wave(pen, x, top, height, colour) {
    pen.fillStyle = colour;
    for (let column = 0; column < x.range()[1]; column++) {
      const size = Math.max(1, height * this.sound.loudest(x.invert(column), x.invert(column + 1)).peak);
      pen.fillRect(column, top + (height - size) / 2, 1, size);
    }
  }

  #formants(pen, top, height) {
    if (this.#shown() > 20) return; // the dots would hide the spectrogram
    const [first, last] = this.x.domain().map((time) => Math.floor(this.sound.sampleAt(time) / FRAME));
    pen.fillStyle = "#f43f5e";
    for (let at = 3 * first; at < 3 * last + 3; at++) {
      const frame = Math.floor(at / 3), hz = 25 * this.sound.formants[at], time = this.sound.start + (frame + 0.5) / 100;
      if (hz && this.sound.peaks[frame] > Timeline.SILENT) pen.fillRect(this.x(time) - 0.8, top + height * (1 - (2 * hz) / RATE) - 0.8, 1.6, 1.6);
    }
  }

  #box(pen, top, height, colour, { name, start, end }) {
    const left = Math.max(this.x(start), 0), room = Math.min(this.x(end), this.x.range()[1]) - left - 1;
    if (room <= 0) return;
    pen.fillStyle = colour;
    pen.fillRect(left, top, room, height);
    pen.fillStyle = "#1d2433";
    const shorter = [name, name.replace(/-vowel$/, ""), name.replace(/-vowel$/, "").split("-").pop()];
    const label = room > 12 && shorter.find((text) => pen.measureText(text).width * 0.85 < room - 2);
    if (label) pen.fillText(label, left + room / 2, top + 13, room - 2);
  }

  #place(element, stretch) {
    element.hidden = !stretch;
    if (!stretch) return;
    element.style.left = `${this.x(stretch.start)}px`;
    element.style.width = `${Math.max(2, this.x(stretch.end) - this.x(stretch.start))}px`;
  }

  #movePlayhead(time) {
    this.#place($("playhead"), { start: time, end: time });
    if (document.activeElement !== $("time")) $("time").value = time.toFixed(2);
  }

  #describe(time) {
    const here = [...this.cues, ...this.moments.flatMap((moment) => moment.segments)]
      .filter(({ start, end }) => start <= time && time < end);
    $("tracks").title = [`${time.toFixed(2)} s`, ...here.map(({ name }) => glossary.describe(name))].join("\n");
  }
}
