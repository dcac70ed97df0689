package kube

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Claims are what a service account's token says of itself. Only its cluster can tell whether that is true.
type Claims struct {
	Account types.NamespacedName
	Issued  time.Time
	// Life is 0 for a token that does not expire.
	Life time.Duration
}

// ClaimsOf returns no account for a token of another kind.
func ClaimsOf(token string) (claims Claims) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return claims
	}
	var said struct {
		Sub      string
		Iat, Exp int64
	}
	text, _ := base64.RawURLEncoding.DecodeString(parts[1]) // what cannot be read says nothing
	_ = json.Unmarshal(text, &said)
	if name, is := strings.CutPrefix(said.Sub, "system:serviceaccount:"); is {
		claims.Account.Namespace, claims.Account.Name, _ = strings.Cut(name, ":")
	}
	claims.Issued, claims.Life = time.Unix(said.Iat, 0), time.Duration(max(said.Exp-said.Iat, 0))*time.Second
	return claims
}
