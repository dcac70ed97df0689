#!/bin/sh
# prepare.sh VERSION writes what a package holds beside the program into packaging/out. GoReleaser runs it.
set -eu
version=$1
out=packaging/out

# The controller's chart is built into the program, and names the image of its own version.
case $version in
0.0.0-*) ;;
*)
  for line in "charts/stile/Chart.yaml version" "charts/stile/Chart.yaml appVersion" "plugin.yaml version"; do
    grep -qxF "${line#* }: $version" "${line% *}" || {
      echo "${line% *}: set ${line#* } to $version before the tag" >&2
      exit 1
    }
  done
  ;;
esac

rm -rf "$out"
mkdir -p "$out/completions"
for shell in bash zsh fish powershell; do
  go run ./cmd/stile completion "$shell" >"$out/completions/stile.$shell"
done
mv "$out/completions/stile.powershell" "$out/completions/stile.ps1"

# A clone builds the program as it is installed. An archive has it beside the manifest.
sed -e '/^hooks:/,$d' -e 's#/bin/stile$#/stile#' -e "s/^version: .*/version: $version/" plugin.yaml >"$out/plugin.yaml"

modules=$(for os in linux darwin windows; do
  GOOS=$os go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/stile || exit
done)
echo "$modules" | sort -u | while read -r module release folder; do
  for file in "$folder"/LICEN[CS]E* "$folder"/[Ll]icense* "$folder"/COPYING* "$folder"/NOTICE*; do
    [ ! -f "$file" ] || { printf '\n==== %s %s: %s\n\n' "$module" "$release" "${file##*/}" && cat "$file"; }
  done
done >"$out/NOTICES"
