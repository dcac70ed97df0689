// Package controllertest runs the pods of stile's chart for tests. No container runs in a sandbox, so processes stand
// in for them, with the chart's arguments and its account's token.
package controllertest
