for (const figure of document.querySelectorAll("figure")) {
  const svg = figure.querySelector("svg");
  const text = new XMLSerializer().serializeToString(svg);
  figure.querySelector("a.svg").href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));

  // Pointing at a line, or at its name in the legend, fades the other schemes.
  if (!svg.querySelector(".mark-line, .role-legend .mark-symbol") || svg.querySelector(".mark-rect.role-mark")) continue;
  const marks = [...svg.querySelectorAll("[data-series]")];
  const names = new Set(marks.map((mark) => mark.dataset.series));
  const single = (name) => {
    for (const mark of marks) mark.classList.toggle("faded", names.has(name) && mark.dataset.series !== name);
  };
  svg.addEventListener("pointerover", ({ target }) =>
    single(target.dataset.series ?? target.closest(".role-legend-label")?.textContent),
  );
  svg.addEventListener("pointerleave", () => single());
}

for (const input of document.querySelectorAll("input[type=search]")) {
  const rows = [...input.nextElementSibling.querySelectorAll("tbody tr")];
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase());
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    rows.forEach((row, i) => (row.hidden = !words.every((word) => texts[i].includes(word))));
  });
}
