"""What a person does with the page, and sees."""

FIND = """(canvas, tone) => {
  const probe = document.createElement("canvas").getContext("2d");
  probe.fillStyle = getComputedStyle(canvas).getPropertyValue(`--${tone}`);
  probe.fillRect(0, 0, 1, 1);
  const wanted = probe.getImageData(0, 0, 1, 1).data;
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const found = [];
  for (let at = 0; at < data.length; at += 4) {
    const same = [0, 1, 2].every((part) => Math.abs(data[at + part] - wanted[part]) < 8);
    if (same && data[at + 3] > opacity) found.push([(at / 4) % width, Math.floor(at / 4 / width)]);
  }
  return found;
}"""


def pixels(page, canvas, tone, opacity=250):
    """Return where a canvas has one of the page's colours."""
    return page.locator(canvas).evaluate(FIND.replace("opacity", str(opacity)), tone)


def tiles(page):
    names, values = (page.locator(f"#tiles {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(names, values, strict=True))


def scrub(page, seconds):
    page.locator("#scrub").fill(str(seconds))


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
