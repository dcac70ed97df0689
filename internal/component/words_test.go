package component

import "testing"

func TestWords(t *testing.T) {
	five := []string{"a", "b", "c", "d", "e"}
	for _, c := range []struct{ got, want string }{
		{Join(five[:0], "or"), ""},
		{Join(five[:1], "or"), "a"},
		{Join(five[:3], "or"), "a, b or c"},
		{Few(five[:4], 3), "a, b, c and d"},
		{Few(five, 3), "a, b, c and 2 more"},
		{FewOf(five[:2], 3, 3), "a, b and 1 more"},
		{AtMost(five[:2], 2, "; "), "a; b"},
		{AtMost(five[:3], 2, "; "), "a; b; and 1 more"},
		{Clip("größer", 6), "größer"},
		{Clip("größer", 5), "größ…"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
