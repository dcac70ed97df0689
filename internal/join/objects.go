package join

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"stile.dev/stile/internal/ownapi"
)

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func account(namespace, name string) rbacv1.Subject {
	return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name}
}

func serviceAccount(of rbacv1.Subject) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: named(of.Namespace, of.Name)}
}

func rule(group, resource string, names []string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, ResourceNames: names, Verbs: verbs}
}

// grant returns a Role and its binding.
func grant(meta metav1.ObjectMeta, to rbacv1.Subject, rules ...rbacv1.PolicyRule) []client.Object {
	return []client.Object{
		&rbacv1.Role{ObjectMeta: meta, Rules: rules},
		&rbacv1.RoleBinding{
			ObjectMeta: meta, Subjects: []rbacv1.Subject{to},
			RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name},
		},
	}
}

func clusterBinding(name, role string, to rbacv1.Subject) *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{
		ObjectMeta: named("", name), Subjects: []rbacv1.Subject{to},
		RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
	}
}

// manifestOf returns an object as a person would write it.
func manifestOf(object client.Object) (*unstructured.Unstructured, error) {
	kind, err := apiutil.GVKForObject(object, ownapi.Scheme())
	if err != nil {
		return nil, err
	}
	body, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	delete(body, "status")
	for _, field := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"} {
		unstructured.RemoveNestedField(body, "metadata", field)
	}
	manifest := &unstructured.Unstructured{Object: body}
	manifest.SetGroupVersionKind(kind)
	return manifest, nil
}

// apply creates or updates objects, in their order.
func (s *Side) apply(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		manifest, err := manifestOf(object)
		if err != nil {
			return err
		}
		if binding, ok := object.(*rbacv1.ClusterRoleBinding); ok {
			err = s.unbindOtherRole(ctx, binding)
		}
		if err == nil {
			err = s.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(manifest), client.ForceOwnership)
		}
		if err != nil {
			return fmt.Errorf("storing the %s %s at %s: %w", manifest.GetKind(), object.GetName(), s.Connection.Server, err)
		}
	}
	return nil
}

// unbindOtherRole deletes a binding whose role is to change, which no update can do.
func (s *Side) unbindOtherRole(ctx context.Context, next *rbacv1.ClusterRoleBinding) error {
	var stored rbacv1.ClusterRoleBinding
	if found, err := s.find(ctx, "", next.Name, &stored); !found || stored.RoleRef == next.RoleRef {
		return err
	}
	return s.Client.Delete(ctx, &stored)
}

// missingNamespace returns a namespace to create, or nothing where it exists.
func (s *Side) missingNamespace(ctx context.Context, name string) ([]client.Object, error) {
	if found, err := s.find(ctx, "", name, &corev1.Namespace{}); found || err != nil {
		return nil, err
	}
	return []client.Object{&corev1.Namespace{ObjectMeta: named("", name)}}, nil
}
