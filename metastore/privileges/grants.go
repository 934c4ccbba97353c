package privileges

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/metastore"
	"github.com/metastored/metastored/partitions/partname"
	"github.com/metastored/metastored/thrift/hms"
)

// sqlAuthorizer owns the grants that name no authorizer.
const sqlAuthorizer = "SQL"

// object is what a grant is on. The zero value is the whole metastore.
type object struct {
	database, table   int64
	partition, column string
}

// resolveToChange is resolve for an object whose grants are to change.
func resolveToChange(ctx context.Context, tx *pg.Tx, ref *hms.HiveObjectRef) (object, error) {
	if ref != nil && ref.ObjectType != hms.HiveObjectType_GLOBAL {
		metastore.RequireWritable(tx, metastore.NewDatabaseName(ref.GetCatName(), ref.GetDbName()))
	}
	return resolve(ctx, tx, ref)
}

func resolve(ctx context.Context, q pg.Querier, ref *hms.HiveObjectRef) (o object, err error) {
	if ref == nil {
		return o, fault.Refused.Errorf("a grant names no object")
	}
	name := metastore.NewTableName(ref.GetCatName(), ref.GetDbName(), ref.GetObjectName())
	switch ref.ObjectType {
	case hms.HiveObjectType_GLOBAL:
		return o, nil
	case hms.HiveObjectType_DATABASE:
		d, err := metastore.ReadDatabase(ctx, q, name.DatabaseName)
		if err != nil {
			return o, err
		}
		return object{database: d.ID}, nil
	case hms.HiveObjectType_TABLE, hms.HiveObjectType_PARTITION, hms.HiveObjectType_COLUMN:
		t, err := metastore.ReadTable(ctx, q, name)
		if err != nil {
			return o, err
		}
		if o.table = t.GetID(); ref.ObjectType == hms.HiveObjectType_COLUMN {
			o.column = metastore.NormalizeName(ref.GetColumnName())
		}
		if ref.ObjectType != hms.HiveObjectType_TABLE && len(ref.PartValues) > 0 {
			o.partition, err = t.Layout.NameOf(ref.PartValues)
		}
		return o, err
	default:
		return o, fault.NotFound.Errorf("there are no objects of type %v", ref.ObjectType)
	}
}

const (
	onObject = `coalesce(g.table_id, 0) = $1 AND coalesce(g.database_id, 0) = $2 AND partition = $3 AND column_name = $4`
	oneGrant = onObject + ` AND principal = $5 AND principal_type = $6 AND lower(privilege) = lower($7)`
	grantSQL = `INSERT INTO grants (table_id, database_id, partition, column_name, principal, principal_type, privilege,
		authorizer, grantor, grantor_type, grant_option) VALUES (nullif($1::bigint, 0), nullif($2::bigint, 0), $3, $4, $5, $6, $7, $8, $9, $10, $11)`
)

func (o object) args(more ...any) []any {
	return append([]any{o.table, o.database, o.partition, o.column}, more...)
}

// each visits every privilege of every grant: one may list several, with commas.
func each(ctx context.Context, tx *pg.Tx, grants []*hms.HiveObjectPrivilege, visit func(object, *hms.HiveObjectPrivilege, string) error) error {
	for _, grant := range grants {
		o, err := resolveToChange(ctx, tx, grant.HiveObject)
		if err != nil {
			return err
		} else if grant.GrantInfo == nil {
			return fault.Refused.Errorf("a grant to %s names no privilege", grant.PrincipalName)
		}
		for privilege := range strings.SplitSeq(grant.GrantInfo.Privilege, ",") {
			if err := visit(o, grant, privilege); err != nil {
				return err
			}
		}
	}
	return nil
}

func grantArgs(o object, to Principal, privilege, authorizer string, info *hms.PrivilegeGrantInfo) []any {
	if authorizer == "" {
		authorizer = sqlAuthorizer
	}
	return o.args(to.Name, int(to.Type), privilege, authorizer, info.Grantor, int(info.GrantorType), info.GrantOption)
}

func grantAll(ctx context.Context, tx *pg.Tx, grants []*hms.HiveObjectPrivilege) error {
	return each(ctx, tx, grants, func(o object, grant *hms.HiveObjectPrivilege, privilege string) error {
		to := Principal{grant.PrincipalName, grant.PrincipalType}
		if to.Type == hms.PrincipalType_ROLE {
			if found, err := pg.Collect[string](ctx, tx, `SELECT name FROM roles WHERE name = $1 FOR SHARE`, to.Name); err != nil {
				return err
			} else if len(found) == 0 {
				return fault.NotFound.Errorf("role %s not found", to.Name)
			}
		}
		_, err := tx.Exec(ctx, grantSQL, grantArgs(o, to, privilege, grant.GetAuthorizer(), grant.GrantInfo)...)
		if pg.Violates(err, "grants_once") {
			return fault.AlreadyExists.Errorf("%s is already granted to %s", privilege, to.Name)
		}
		return err
	})
}

// Grant records all of the grants or none.
func (s *Store) Grant(ctx context.Context, grants []*hms.HiveObjectPrivilege) error {
	return s.catalog.Journal.InTx(ctx, func(tx *pg.Tx) error { return grantAll(ctx, tx, grants) })
}

// GrantOnNewTable records the grants that came with a table.
func GrantOnNewTable(tx *pg.Tx, t *metastore.Table, set *hms.PrincipalPrivilegeSet) {
	if set == nil {
		return
	}
	for kind, byName := range listsOf(set) {
		for name, infos := range *byName {
			for _, info := range infos {
				tx.Queue(grantSQL+` ON CONFLICT DO NOTHING`, grantArgs(object{table: t.GetID()}, Principal{name, kind}, info.Privilege, "", info)...)
			}
		}
	}
}

func listsOf(set *hms.PrincipalPrivilegeSet) map[hms.PrincipalType]*map[string][]*hms.PrivilegeGrantInfo {
	return map[hms.PrincipalType]*map[string][]*hms.PrivilegeGrantInfo{
		hms.PrincipalType_USER: &set.UserPrivileges, hms.PrincipalType_GROUP: &set.GroupPrivileges, hms.PrincipalType_ROLE: &set.RolePrivileges,
	}
}

// Revoke removes all of the grants or none, or only the right to pass them on.
func (s *Store) Revoke(ctx context.Context, grants []*hms.HiveObjectPrivilege, onlyOption bool) error {
	sql := `DELETE FROM grants g WHERE ` + oneGrant
	if onlyOption {
		sql = `UPDATE grants g SET grant_option = false WHERE grant_option AND ` + oneGrant
	}
	return s.catalog.Journal.InTx(ctx, func(tx *pg.Tx) error {
		return each(ctx, tx, grants, func(o object, grant *hms.HiveObjectPrivilege, privilege string) error {
			tx.Require(fault.NotFound.Errorf("%s has no such grant of %s", grant.PrincipalName, privilege),
				`WITH revoked AS (`+sql+` RETURNING 1) SELECT require(EXISTS (TABLE revoked))`,
				o.args(grant.PrincipalName, int(grant.PrincipalType), privilege)...)
			return nil
		})
	})
}

// Refresh makes these the only grants of an authorizer on an object, or on all columns of a table.
func (s *Store) Refresh(ctx context.Context, ref *hms.HiveObjectRef, authorizer string, grants []*hms.HiveObjectPrivilege) error {
	for _, grant := range grants {
		grant.Authorizer = &authorizer
	}
	return s.catalog.Journal.InTx(ctx, func(tx *pg.Tx) error {
		o, err := resolveToChange(ctx, tx, ref)
		if err != nil {
			return err
		}
		tx.Queue(`DELETE FROM grants g WHERE `+objectCondition(ref, o)+` AND authorizer = $5`, o.args(authorizer)...)
		return grantAll(ctx, tx, grants)
	})
}

// objectCondition takes a reference to a column that names none for one to all columns.
func objectCondition(ref *hms.HiveObjectRef, o object) string {
	if ref.ObjectType == hms.HiveObjectType_COLUMN && o.column == "" {
		return strings.Replace(onObject, `column_name = $4`, `column_name > $4`, 1)
	}
	return onObject
}

// List returns the grants on an object to a principal. A principal with no name stands for any, and so does an object with no type
// or name.
func (s *Store) List(ctx context.Context, to Principal, ref *hms.HiveObjectRef) ([]*hms.HiveObjectPrivilege, error) {
	var found []*hms.HiveObjectPrivilege
	var err error
	if ref.ObjectType == 0 || ref.ObjectType != hms.HiveObjectType_GLOBAL && ref.GetDbName() == "" {
		found, err = s.list(ctx, `$1 IN ('', principal)`, to.Name)
	} else {
		found, err = s.listOn(ctx, ref)
	}
	return slices.DeleteFunc(found, func(grant *hms.HiveObjectPrivilege) bool {
		return to.Name != "" && to != Principal{grant.PrincipalName, grant.PrincipalType} ||
			ref.ObjectType != 0 && ref.ObjectType != grant.HiveObject.ObjectType
	}), err
}

func (s *Store) listOn(ctx context.Context, ref *hms.HiveObjectRef) ([]*hms.HiveObjectPrivilege, error) {
	o, err := resolve(ctx, s.catalog.DB, ref)
	if errors.Is(err, fault.NotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return s.list(ctx, objectCondition(ref, o), o.args()...)
}

const listSQL = `SELECT coalesce(t.catalog, d.catalog), coalesce(t.database, d.name), t.name, partition, column_name,
		principal, principal_type, privilege, authorizer, grantor, grantor_type, grant_option, granted_at
	FROM grants g LEFT JOIN LATERAL (SELECT catalog, database, name, trash_id FROM tables WHERE id = g.table_id OFFSET 0) t ON true
	LEFT JOIN LATERAL (SELECT catalog, name, trash_id FROM databases WHERE id = g.database_id OFFSET 0) d ON true
	WHERE t.trash_id IS NULL AND d.trash_id IS NULL AND `

func (s *Store) list(ctx context.Context, condition string, args ...any) ([]*hms.HiveObjectPrivilege, error) {
	rows, err := s.catalog.DB.Query(ctx, listSQL+condition+` ORDER BY 1, 2, 3, 4, 5, 6, 7, 8`, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*hms.HiveObjectPrivilege, error) {
		ref, info := &hms.HiveObjectRef{ObjectType: hms.HiveObjectType_GLOBAL}, &hms.PrivilegeGrantInfo{}
		grant := &hms.HiveObjectPrivilege{HiveObject: ref, GrantInfo: info}
		var partition, column string
		err := row.Scan(&ref.CatName, &ref.DbName, &ref.ObjectName, &partition, &column, &grant.PrincipalName, (*int64)(&grant.PrincipalType),
			&info.Privilege, &grant.Authorizer, &info.Grantor, (*int64)(&info.GrantorType), &info.GrantOption, &info.CreateTime)
		if partition != "" {
			ref.PartValues = partname.Values(partition)
		}
		switch {
		case column != "":
			ref.ObjectType, ref.ColumnName = hms.HiveObjectType_COLUMN, &column
		case partition != "":
			ref.ObjectType = hms.HiveObjectType_PARTITION
		case ref.ObjectName != nil:
			ref.ObjectType = hms.HiveObjectType_TABLE
		case ref.DbName != nil:
			ref.ObjectType = hms.HiveObjectType_DATABASE
		}
		return grant, err
	})
}

// Held returns the grants on an object to a user, to its groups, and to every role that any of them is in.
func (s *Store) Held(ctx context.Context, ref *hms.HiveObjectRef, user string, groups []string) (*hms.PrincipalPrivilegeSet, error) {
	principals := []Principal{{publicRole, hms.PrincipalType_ROLE}, {user, hms.PrincipalType_USER}}
	for _, group := range groups {
		principals = append(principals, Principal{group, hms.PrincipalType_GROUP})
	}
	roles, err := inheritedRoles(ctx, s.catalog.DB, principals)
	if err != nil {
		return nil, err
	}
	for _, role := range roles {
		principals = append(principals, Principal{role, hms.PrincipalType_ROLE})
	}
	set := &hms.PrincipalPrivilegeSet{}
	lists := listsOf(set)
	for _, p := range principals {
		if *lists[p.Type] == nil {
			*lists[p.Type] = map[string][]*hms.PrivilegeGrantInfo{}
		}
		(*lists[p.Type])[p.Name] = nil
	}
	grants, err := s.listOn(ctx, ref)
	for _, grant := range grants {
		if slices.Contains(principals, Principal{grant.PrincipalName, grant.PrincipalType}) {
			byName := *lists[grant.PrincipalType]
			byName[grant.PrincipalName] = append(byName[grant.PrincipalName], grant.GrantInfo)
		}
	}
	return set, err
}
