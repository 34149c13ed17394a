// The menus of a filtered table. The address holds their choices, so that a view can be linked to.
"use strict";

for (const box of document.querySelectorAll(".filtered")) {
  const form = box.querySelector("form");
  const menus = [...form.querySelectorAll("select")];
  const more = box.querySelector(".more");
  const page = Number(box.dataset.page);
  const rows = [...box.querySelectorAll("tbody tr")].map((node) => ({
    node,
    text: node.textContent.toLowerCase(),
    choices: Object.fromEntries(menus.map(({ name }) => [name, node.dataset[name].split("|")])),
  }));

  function matching(among) {
    const words = form.elements.text.value.toLowerCase().split(/\s+/);
    const chosen = among.filter((menu) => menu.value);
    return rows.filter(
      (row) =>
        chosen.every((menu) => row.choices[menu.name].includes(menu.value)) &&
        words.every((word) => row.text.includes(word)),
    );
  }

  // A menu offers only what the other menus leave.
  function narrow(menu) {
    const left = matching(menus.filter((other) => other !== menu));
    const offered = new Set(["", menu.value, ...left.flatMap((row) => row.choices[menu.name])]);
    for (const option of menu.options) option.hidden = option.disabled = !offered.has(option.value);
  }

  function update(limit) {
    const found = matching(menus);
    const shown = new Set(found.slice(0, limit));
    for (const row of rows) row.node.hidden = !shown.has(row);
    menus.forEach(narrow);
    const total = found.length.toLocaleString("en");
    box.querySelector(".count").textContent = found.length
      ? `Showing ${shown.size.toLocaleString("en")} of ${total} ${box.dataset.noun}.`
      : `No ${box.dataset.noun} match these choices.`;
    more.hidden = shown.size === found.length;
    more.onclick = () => update(limit + 4 * page);
  }

  function changed() {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, "", `?${query}${location.hash}`);
    update(page);
  }

  const given = new URLSearchParams(location.search);
  for (const field of [...menus, form.elements.text]) field.value = given.get(field.name) ?? "";
  form.oninput = changed;
  form.onreset = () => setTimeout(changed); // the event comes before the fields are cleared
  form.onsubmit = (event) => event.preventDefault();
  update(page);
}
