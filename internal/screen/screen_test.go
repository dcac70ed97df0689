package screen

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"stile.dev/stile/internal/report"
)

// A terminal does with a Screen's output what a real one would.
type terminal struct {
	rows       []string
	row, width int
	hidden     bool
}

var token = regexp.MustCompile(`\x1b\[(\??\d*)([A-Za-z])|\r|\n|[^\x1b\r\n]+`)

func (t *terminal) Write(text []byte) (int, error) {
	for _, match := range token.FindAllStringSubmatch(string(text), -1) {
		switch match[2] {
		case "A":
			n, _ := strconv.Atoi(match[1])
			t.row -= max(n, 1)
		case "K":
			t.rows[t.row] = ""
		case "J":
			t.rows = append(t.rows[:t.row], "")
		case "l", "h":
			t.hidden = match[2] == "l"
		default:
			if match[0] != "\n" {
				t.rows[t.row] += strings.Trim(match[0], "\r")
			} else if t.row++; t.row == len(t.rows) {
				t.rows = append(t.rows, "")
			}
		}
	}
	return len(text), nil
}

// narrow wraps the rows anew.
func (t *terminal) narrow(width int) {
	var rows []string
	for _, row := range t.rows[:t.row] {
		for part := range slices.Chunk([]rune(row), width) {
			rows = append(rows, string(part))
		}
	}
	t.rows, t.row, t.width = slices.Concat(rows, []string{""}), len(rows), width
}

func TestAFrameIsRedrawnInPlace(t *testing.T) {
	out := &terminal{rows: []string{"$ run", ""}, row: 1, width: 12}
	// With no ticks, the test draws when it wants to.
	s := &Screen{out: out, stop: make(chan struct{}), layout: func() report.Terminal {
		return report.Terminal{Width: out.width}
	}}
	show := func(text string) {
		s.Show(func(w io.Writer, _ report.Terminal) error {
			_, err := fmt.Fprint(w, text)
			return err
		})
		s.Print("")
	}
	expect := func(want string) {
		t.Helper()
		if got := strings.Join(out.rows, "|"); got != want || out.hidden {
			t.Errorf("%q, cursor hidden %t; want %q", got, out.hidden, want)
		}
	}
	show("one\ntwo\nthree\n")
	show("a line that is too long\nb\n")
	expect("$ run|a line that…|b|")
	s.Print("note\n")
	expect("$ run|note|a line that…|b|")
	out.narrow(5)
	s.Print("")
	expect("$ run|note|a li…|b|")
	out.width = 20
	show(strings.Repeat("x\n", 30))
	expect("$ run|note|" + strings.Repeat("x|", 22) + "… 8 more lines|")
	s.Close()
	s.Print("")
	expect("$ run|note|" + strings.Repeat("x|", 30))
}
