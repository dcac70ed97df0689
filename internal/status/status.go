// Package status says where an upgrade stands and whether to worry, from plain values and a time.
package status
