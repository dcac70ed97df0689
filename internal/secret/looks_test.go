package secret

import (
	"strings"
	"testing"
)

func TestWhatLooksSecret(t *testing.T) {
	hex := strings.Repeat("9f86d081", 5)
	type setting struct {
		key   string
		value any
	}
	for want, settings := range map[bool][]setting{
		true: {
			{"pw", "a"}, {"pwd", "a"}, {"pass", "a"}, {"adminPw", "a"}, {"DB_PW", "a"}, {"sk", "a"},
			{"chat", "https://hooks.example.org/services/T0/B0/short"},
			{"url", "https://example.org/notify/" + strings.Repeat("X", 24)},
			{"url", "https://example.org?sig=" + hex},
			{"ping", "https://example.org/0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f"},
			{"s3", "qTzmrXUvbKEPI/J4MWENA/cRxTfiDYHBQMZLRVUW"}, {"seed", hex},
			{"args", []any{"--sign=Zk3vQ9xLp2RtY7uWb5NcE1aH"}},
			{"env", []any{map[string]any{"name": "DB_PWD", "value": "a"}}},
			{"users", []any{map[string]any{"pw": "a"}}}, {"auth.admin", "sesame"}, {"db.password", 4711.0},
			{"db.url", "postgres://app:a@db/shop"},
		},
		false: {
			{"pw", true}, {"disk", "fast"}, {"tag", hex}, {"digest", "sha256:" + hex}, {"revision", hex},
			{"image", "kiln:" + hex}, {"sidecar", "registry.example.org:5000/team/kiln:" + hex + "@sha256:" + hex},
			{"chart", "oci://registry.example.org/kiln@sha256:" + hex},
			{"containers", []any{map[string]any{"image": "kiln:" + hex}}},
			{"url", "https://example.org/charts/prometheus-node-exporter/index.yaml"},
			{"mode", "requiredDuringSchedulingIgnoredDuringExecution"}, {"gpu", "NVIDIA-A100-SXM4-40GB-MIG-1g"},
			{"cipher", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"}, {"gates", "InPlacePodVerticalScaling=true"},
			{"auth.existingSecret", "login"}, {"auth.timeout", "30s"}, {"affinity.topologyKey", "zone"},
			{"tolerations", []any{map[string]any{"key": "dedicated", "operator": "Exists"}}},
			{"role", "arn:aws:iam::123456789012:role/AmazonEKSLoadBalancerRole"},
		},
	} {
		for _, s := range settings {
			if Looks(strings.Split(s.key, "."), s.value) != want {
				t.Errorf("%s: %v: want %t", s.key, s.value, want)
			}
		}
	}
}
