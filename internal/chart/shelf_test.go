package chart_test

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/chart/charttest"
	"stile.dev/stile/internal/component"
)

func TestAShelfSharesAChartOnlyUnderOneLogin(t *testing.T) {
	registry := charttest.NewRegistry(charttest.Login{User: "user", Password: "word"}, charttest.New("kiln", "1.0.0"))
	defer registry.Close()
	shelf := chart.NewShelf()
	fetch := func(password string) error {
		logins := map[string]*url.Userinfo{strings.Split(registry.URL, "/")[2]: url.UserPassword("user", password)}
		if password == "" {
			logins = nil
		}
		_, err := chart.NewStore(chart.StoreOptions{Confined: true, Logins: logins, Shelf: shelf}).Fetch(t.Context(),
			component.Component{Chart: "kiln", Version: "1.0.0", Repository: registry.URL})
		return err
	}
	if err := fetch("word"); err != nil {
		t.Fatal(err)
	}
	asked := registry.Requests()
	if err := fetch("word"); err != nil || registry.Requests() != asked {
		t.Errorf("a second store has asked %d times, with %v", registry.Requests()-asked, err)
	}
	wantError(t, fetch(""), "wants a login")
	wantError(t, fetch("guess"), "refuses the login")
}

func TestNothingIsFetchedThatIsNotTrusted(t *testing.T) {
	kiln := charttest.New("kiln", "1.0.0")
	repository := charttest.NewRepository(charttest.Login{}, kiln)
	defer repository.Close()
	umbrella := charttest.New("works", "1.0.0").
		Declaring("dependencies: [{name: kiln, version: 1.0.0, repository: '"+repository.URL+"'}]").Write(t, t.TempDir())
	only := func(trusted string) *chart.Store {
		return chart.NewStore(chart.StoreOptions{Confined: true, Trust: func(address string) error {
			if address != trusted {
				return errors.New("untrusted")
			}
			return nil
		}})
	}
	published := component.Component{Chart: "kiln", Version: "1.0.0", Repository: repository.URL}
	atHand := component.Component{Local: &component.LocalChart{Path: umbrella}}
	for _, c := range []struct {
		trusted string
		chart   component.Component
	}{{"", published}, {"", atHand}, {repository.URL, atHand}} {
		_, err := only(c.trusted).Fetch(t.Context(), c.chart)
		wantError(t, err, "untrusted")
	}
	if asked := repository.Requests(); asked > 0 {
		t.Errorf("the repository was asked %d times", asked)
	}
	if _, err := only(repository.URL).Fetch(t.Context(), published); err != nil {
		t.Error(err)
	}
}
