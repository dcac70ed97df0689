// Package screen redraws a frame in place on a terminal.
//
// It takes no keys, asks the terminal nothing and changes none of its modes, so a process that is killed leaves the
// terminal as it found it. That, and what a TUI library adds to the start of every command, is why it uses none.
package screen

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"stile.dev/stile/internal/report"
)

// A Frame writes what is to be seen now. It is called from another goroutine, several times a second.
type Frame func(w io.Writer, t report.Terminal) error

// A Screen keeps the last lines of a terminal up to date.
type Screen struct {
	out    io.Writer
	layout func() report.Terminal
	stop   chan struct{}

	mutex sync.Mutex
	frame Frame
	drawn []string
}

const pace = 200 * time.Millisecond

// Open starts a screen on a terminal. layout returns its width at that moment; its height is found out here.
func Open(out io.Writer, layout func() report.Terminal) *Screen {
	s := &Screen{out: out, layout: layout, stop: make(chan struct{})}
	go func() {
		ticker := time.NewTicker(pace)
		defer ticker.Stop()
		for {
			select {
			case <-s.stop:
				return
			case <-ticker.C:
				s.Print("")
			}
		}
	}()
	return s
}

// Show has a frame replace the last one, within a moment.
func (s *Screen) Show(frame Frame) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.frame = frame
}

// Print writes whole lines above the frame, where they stay.
func (s *Screen) Print(text string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	t := s.layout()
	// The cursor rests on the line below the frame.
	t.Height = max(s.height()-1, 1)
	lines := fitted(s.render(t), t)
	if text != "" || !slices.Equal(lines, s.drawn) {
		s.replace(append(linesOf(text), lines...), t.Width)
		s.drawn = lines
	}
}

// Close ends the redrawing, and leaves the last frame whole.
func (s *Screen) Close() {
	close(s.stop)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	t := s.layout()
	t.Height = 0
	s.replace(s.render(t), t.Width)
	s.frame, s.drawn = nil, nil
}

func (s *Screen) height() int {
	if file, isFile := s.out.(*os.File); isFile {
		if _, rows, err := term.GetSize(int(file.Fd())); err == nil && rows > 0 {
			return rows
		}
	}
	return 24
}

func (s *Screen) render(t report.Terminal) []string {
	var text strings.Builder
	if s.frame != nil {
		if err := s.frame(&text, t); err != nil {
			text.WriteString(report.Plain(err.Error()))
		}
	}
	return linesOf(text.String())
}

func linesOf(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// fitted cuts lines to a terminal, where one that wrapped or scrolled away could not be drawn over.
func fitted(lines []string, t report.Terminal) []string {
	if over := len(lines) - t.Height; over > 0 {
		lines = append(lines[:t.Height-1], fmt.Sprintf("… %d more lines", over+1))
	}
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, t.Width, "…")
	}
	return lines
}

// replace writes over the drawn lines, in one write so that nothing flickers.
func (s *Screen) replace(lines []string, width int) {
	rows := 0
	for _, line := range s.drawn {
		// A terminal that has been narrowed has wrapped them.
		rows += max(ansi.StringWidth(line)-1, 0)/max(width, 1) + 1
	}
	var text strings.Builder
	text.WriteString(ansi.HideCursor + "\r")
	if rows > 0 {
		text.WriteString(ansi.CursorUp(rows))
	}
	for _, line := range lines {
		text.WriteString(ansi.EraseEntireLine + line + "\r\n")
	}
	text.WriteString(ansi.EraseScreenBelow + ansi.ShowCursor)
	// A terminal that has gone away is no reason to stop the work that it showed.
	_, _ = io.WriteString(s.out, text.String())
}
