#[test]
fn sprs_is_exported() {
    assert_eq!(sparse_jacobian::sprs::CsMat::<f64>::eye(2).nnz(), 2);
}
