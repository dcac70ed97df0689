package chart_test

import (
	"net/url"
	"os"
	"strings"
	"testing"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/component"
)

func TestAConfinedStoreLendsNothingOfThisMachine(t *testing.T) {
	isolate(t)
	login, kiln := charttest.Login{User: "user", Password: "word"}, charttest.New("kiln", "1.0.0")
	repository, registry := charttest.NewRepository(login, kiln), charttest.NewRegistry(login, kiln)
	defer repository.Close()
	defer registry.Close()
	write(t, os.Getenv("HELM_REPOSITORY_CONFIG"), repository.HelmConfig("private"))
	write(t, os.Getenv("HELM_REGISTRY_CONFIG"), registry.HelmConfig(""))
	folder := kiln.Write(t, t.TempDir())
	fetch := func(options chart.StoreOptions, from string) error {
		_, err := chart.NewStore(options).Fetch(t.Context(),
			component.Component{Chart: "kiln", Version: "1.0.0", Repository: from})
		return err
	}
	for _, from := range []string{repository.URL, registry.URL} {
		if err := fetch(chart.StoreOptions{}, from); err != nil { // which also fills the cache
			t.Fatal(err)
		}
		wantError(t, fetch(chart.StoreOptions{Confined: true}, from), "wants a login")
	}
	wantError(t, fetch(chart.StoreOptions{Confined: true}, "private"), "no repository named private")
	wantError(t, fetch(chart.StoreOptions{Confined: true}, "file://"+folder), "not a valid URL")
	wantError(t, fetch(chart.StoreOptions{Confined: true}, "file://localhost"+folder), "needs a Helm plugin")

	given := chart.StoreOptions{Confined: true, Logins: map[string]*url.Userinfo{}}
	for _, address := range []string{repository.URL, registry.URL} {
		given.Logins[strings.Split(address, "/")[2]] = url.UserPassword(login.User, login.Password)
	}
	if err := fetch(given, registry.URL); err != nil {
		t.Error(err)
	}
	wantError(t, fetch(given, repository.URL), "wants a login")
}
