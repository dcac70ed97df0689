package controller

import (
	"context"
	"path/filepath"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/internal/act"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/member"
)

// as returns the connection with an account's rights. The API server adds the account's groups.
func (c *controller) as(account client.ObjectKey) *rest.Config {
	config := rest.CopyConfig(c.Config)
	config.Impersonate = rest.ImpersonationConfig{
		UserName: "system:serviceaccount:" + account.Namespace + ":" + account.Name,
	}
	return config
}

// folder returns an account's own part of the volume, so that no plan restores what a stronger account has backed up.
func (c *controller) folder(kind string, account client.ObjectKey) string {
	if c.StateDir == "" {
		return ""
	}
	return filepath.Join(c.StateDir, kind, account.Namespace, account.Name)
}

// site returns the cluster as an account reaches it, with nothing of the pod's: no file, program or login.
func (c *controller) site(ctx context.Context, account client.ObjectKey) (*act.Site, error) {
	site, err := act.NewSite(c.as(account), act.Means{Renderer: c.renderer.Visit(), BackupDir: c.folder("backups", account)})
	if err != nil {
		return nil, err
	}
	logins, err := member.Logins(ctx, site.Client, account)
	site.Charts = chart.NewStore(chart.StoreOptions{Confined: true, CAFile: c.CAFile, Logins: logins})
	return site, err
}
