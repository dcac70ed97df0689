package kube

import (
	"encoding/base64"
	"testing"
	"time"
)

func TestClaimsOf(t *testing.T) {
	token := func(claims string) string { return "x." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".y" }
	got := ClaimsOf(token(`{"sub":"system:serviceaccount:edge:stile-agent","iat":100,"exp":700}`))
	if got.Account.String() != "edge/stile-agent" || got.Issued.Unix() != 100 || got.Life != 10*time.Minute {
		t.Errorf("the claims are %+v", got)
	}
	for _, other := range []string{"", "opaque", "a.!.c", token(`{"sub":"someone","iat":100}`)} {
		if got := ClaimsOf(other); got.Account.Name != "" || got.Life != 0 {
			t.Errorf("%q claims %+v", other, got)
		}
	}
}
