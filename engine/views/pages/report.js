// The page of one recording. A moment's reasons are unpacked when they are first asked for.
const inspector = new Inspector({
  async reasons(moment, versus) {
    const packed = data.reasons[inspector.timeline.moments.indexOf(moment)];
    if (!packed) return null;
    const { contrast, others, syllables } = await unpack(packed);
    const rivals = contrast.rivals.filter(({ name }, n) => n === 0 || name in others);
    return { syllables, contrast: { ...(others[versus] ?? contrast), rivals } };
  },
});

(async () => {
  const [reference, heard] = await Promise.all([data.reference, data.heard].map(unpack));
  glossary.load(reference);
  $("heard").value = heard.text || "no speech";
  await inspector.open(data.picture);
  await inspector.show(heard);
  document.body.dataset.ready = "";
})();
