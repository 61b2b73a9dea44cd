// Bundle the pages' libraries into the Python package. In this folder: npm ci && npm run build
import { readdirSync, readFileSync } from "node:fs";
import { build } from "esbuild";

const BUNDLES = [
  { entry: "plots.js", globalName: "plots", outfile: "../engine/views/pages/vendor/plots.js" },
  { entry: "editor.js", globalName: "editing", outfile: "../engine/studio/pages/vendor/editor.js" },
];

// A package with no licence file has the text at the end of its README.
function licence(folder) {
  const read = (name) => readFileSync(`${folder}/${name}`, "utf8");
  const { name, version } = JSON.parse(read("package.json"));
  const file = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  const text = file ? read(file) : read("README.md").split(/^#+ licen[cs]e/im)[1];
  return { title: `${name} ${version}`, text: text.trim() };
}

// The licences head the bundle itself, so that every page that embeds it carries them.
function notices(inputs) {
  const folders = inputs.map((path) => path.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0]);
  const licences = [...new Set(folders)].filter(Boolean).sort().map(licence);
  const blocks = [...new Set(licences.map(({ text }) => text))].map((text) => {
    const titles = licences.filter((other) => other.text === text).map(({ title }) => title);
    return `${titles.join(", ")}\n\n${text}`;
  });
  return `/*! Made by web/build.js from the libraries below. Do not edit.\n\n${blocks.join("\n\n----\n\n")}\n*/`;
}

for (const { entry, ...output } of BUNDLES) {
  const options = { entryPoints: [entry], bundle: true, minify: true, legalComments: "none", ...output };
  const { metafile } = await build({ ...options, write: false, metafile: true });
  await build({ ...options, banner: { js: notices(Object.keys(metafile.inputs)) } });
}
