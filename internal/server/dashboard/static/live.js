// Refreshes a live page in place. The server renders it again, and only the
// sections that changed are swapped, so a form being filled in is left alone.
// So is a section with data-keep, which a script writes to.
const main = document.querySelector("main");
const offline = document.getElementById("offline");

async function refresh() {
  try {
    // location.href could hold credentials, which fetch refuses.
    const response = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(10000) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.querySelector("main");
    const sections = [...fresh.children];
    if (sections.length !== main.children.length) {
      main.replaceChildren(...sections);
    } else {
      sections.forEach((section, i) => {
        const old = main.children[i];
        if (!old.hasAttribute("data-keep") && !section.isEqualNode(old)) old.replaceWith(section);
      });
    }
    main.toggleAttribute("data-live", fresh.hasAttribute("data-live"));
    document.title = page.title;
    offline.hidden = true;
  } catch {
    offline.hidden = false;
  }
}

(async () => {
  while (main.hasAttribute("data-live")) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    if (!document.hidden) await refresh();
  }
})();
