package kube

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/internal/secret"
)

// shortestVariable is the length from which a variable's value is unlikely to be in a message by chance.
const shortestVariable = 8

// PodCensor returns a Censor for what is said of a workload's pods, such as why a policy refuses them. The values that
// they were made from are not at hand, so it knows their whole environment, and the arguments that look secret.
func PodCensor(workload metav1.Object, pod *corev1.PodSpec) secret.Censor {
	var secrets []string
	names := workload.GetNamespace() + "/" + workload.GetName() + " " + pod.ServiceAccountName
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		names += " " + container.Name + " " + container.Image
		for _, variable := range container.Env {
			if len(variable.Value) >= shortestVariable || secret.Looks([]string{variable.Name}, variable.Value) {
				secrets = append(secrets, variable.Value)
			}
		}
		var flag []string
		for _, argument := range slices.Concat(container.Command, container.Args) {
			if strings.HasPrefix(argument, "-") {
				flag = nil
			}
			if secret.Looks(flag, argument) {
				secrets = append(secrets, argument)
			}
			if flag = nil; strings.HasPrefix(argument, "-") && !strings.Contains(argument, "=") {
				flag = []string{argument}
			}
		}
	}
	return secret.Of(secrets...).Except(func(text string) bool { return strings.Contains(names, text) })
}

// Why says in a few words why a read has failed.
func Why(err error) string {
	if apierrors.IsForbidden(err) {
		return "your role does not allow it"
	}
	return secret.Censor{}.Clean(err.Error())
}

// NoEgress is part of the error of a sandbox's API server whenever it was kept from dialling an address.
const NoEgress = "sandbox-dials-nothing"
