package cli

import (
	"io"
	"os"

	"golang.org/x/term"

	"stile.dev/stile/internal/report"
	"stile.dev/stile/internal/screen"
)

// openScreen returns a live screen, or nil where w is no terminal.
func openScreen(w io.Writer) *screen.Screen {
	file, isFile := w.(*os.File)
	if !isFile || columnsOf(w) == 0 {
		return nil
	}
	return screen.Open(w, func() report.Terminal {
		t := terminalOf(w)
		if _, t.Height, _ = term.GetSize(int(file.Fd())); t.Height <= 0 {
			t.Height = 24
		}
		return t
	})
}
