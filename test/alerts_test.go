package test

import (
	"os/exec"
	"testing"
)

func TestTheAlertRules(t *testing.T) {
	promtool := exec.Command(need(t, "promtool"), "test", "rules", "testdata/alerts/alerts_test.yaml")
	if output, err := promtool.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
