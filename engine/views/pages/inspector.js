// One recording with its reasons: the part that the report, the errors page and the studio share.
class Inspector {
  #asked = 0;
  #lastPicture = null;

  // `reasons(moment, versus)` promises what moments.py gives, or null if the page does not have it.
  // `showClause` is told of the clause that was chosen, and whether the user chose it.
  constructor({ reasons, showClause = drawClause }) {
    Object.assign(this, { reasons, showClause });
    this.timeline = new Timeline({
      choose: (n) => this.#openMoment(this.timeline.moments[n]),
      point: (time) => this.#openMoment({ start: time, end: time, time }),
    });
    makeTabs($("tabs"));
  }

  openTab(name) {
    $(`tab-${name}`).click();
  }

  // Show the reasons for a moment that the user chose. The tab Firings also describes it, so it stays.
  #openMoment(moment) {
    if ($("panel-firings").hidden) this.openTab("reasons");
    $("panel-reasons").scrollTop = 0;
    return this.choose(moment);
  }

  // Replace the recording and its reasons with `message`.
  close(message) {
    this.#asked++;
    Sound.stop();
    this.moment = this.#lastPicture = null;
    $("inspector").classList.add("empty");
    $("invitation").textContent = message;
    for (const id of ["headline", "reasons", "clause"]) fill($(id));
    $("versus").hidden = $("stepper").hidden = $("no-firings").hidden = true;
  }

  async open(picture) {
    const sound = await Sound.from((this.#lastPicture = picture));
    if (picture !== this.#lastPicture) return; // a later call has replaced it
    $("inspector").classList.remove("empty");
    this.moment = this.timeline.chosen = null;
    this.timeline.open(sound);
    $("panel-reasons").scrollTop = 0;
  }

  // Show what was heard. The choice stays at the time where it was, or goes to `time`.
  show(heard, time = this.moment?.time) {
    const { timeline } = this;
    timeline.show(heard);
    if (time !== undefined) {
      const moment = heard.moments[timeline.momentAt(time)] ?? { start: time, end: time, time };
      return this.choose(moment, this.moment?.label === moment.label ? this.versus : undefined, Boolean(this.moment));
    }
    const first = heard.moments.find(({ kind }) => kind === "symbol") ?? heard.moments[0];
    return this.choose(first ?? { start: 0, end: 0, time: 0 });
  }

  async choose(moment, versus, stay = false) {
    const { timeline } = this, asked = ++this.#asked;
    Object.assign(this, { moment, versus });
    timeline.chosen = moment;
    timeline.select(timeline.moments.indexOf(moment));
    if (!stay) timeline.reveal(moment);
    const found = await this.reasons(moment, versus);
    if (asked !== this.#asked) return;
    showReasons(found, { moment, versus, compare: (rival) => this.choose(moment, rival), showClause: this.showClause });
    showFirings(found?.syllables, timeline);
  }
}
