package test

import "testing"

const markupRecording = `sed 's|has 0 of 1 pods|\\"></p><img src=/image><script>document.title = 1</script>|' \
  "$PROJECT/examples/conduct/upgrade.jsonl" | stile watch --replay - -o html || test $? = 2`

// timelineProbe measures the bar of the outage, which lasts from minute 9 to 10.5 of 60.
const timelineProbe = `<script>addEventListener("load", () => {
  const all = selector => [...document.querySelectorAll(selector)], page = document.documentElement
  const down = all(".track .unavailable")[0], bar = down.getBoundingClientRect()
  const track = down.parentNode.getBoundingClientRect(), minutes = pixels => (60 * pixels / track.width).toFixed(1)
  const looks = all(".legend i").map(i => getComputedStyle(i)).map(
    s => [s.backgroundImage, s.borderStyle, s.height, s.clipPath, s.rotate].join().replace(/rgba?\(.*?\)/g, ""))
  document.body.textContent = ["title=" + document.title, "lanes=" + all(".lane:not(.axis)").length,
    "foreign=" + all("main img, main script").length, "shown=" + document.body.innerText.includes("<img src=/image>"),
    "overflow=" + (page.scrollWidth - page.clientWidth),
    "bar=" + minutes(bar.left - track.left) + "," + minutes(bar.width),
    "flags=" + all("a.flag").filter(a => all(a.hash).length).length,
    "colourless=" + new Set(looks).size + "/" + looks.length,
  ].join(" ")
})</script>`

func TestTheTimelineInABrowser(t *testing.T) {
	t.Parallel()
	page := mustBash(t, t.TempDir(), markupRecording, "PROJECT="+project())
	expect(t, "what the browser saw", probed(t, page, timelineProbe),
		"<body>title=violated · stile watch lanes=6 foreign=0 shown=true overflow=0 bar=9.0,1.5 flags=4 colourless=10/10<")
}
