//! Keeps the files in `schemas/` equal to what the types say.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;

fn is_current<T: JsonSchema>(name: &str, title: &str, settings: SchemaSettings) -> bool {
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".to_owned(), title.into());
    let text = serde_json::to_string_pretty(&schema).unwrap() + "\n";
    let file = format!("{}/schemas/{name}.schema.json", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&file, &text).unwrap();
    }
    std::fs::read_to_string(file).unwrap() == text
}

#[test]
fn the_schemas_are_current() {
    let (read, written) = (
        SchemaSettings::draft07(),
        SchemaSettings::draft07().for_serialize(),
    );
    let current = [
        is_current::<crate::config::ConfigFile>("would-deploy", "would-deploy.toml", read),
        is_current::<crate::output::json::Document<'_>>(
            "result",
            "The JSON of would-deploy's check, status, where, query and report",
            written.clone(),
        ),
        is_current::<crate::output::keep::Document<'_>>(
            "keep",
            "The JSON of would-deploy keep",
            written,
        ),
    ];
    assert_eq!(current, [true; 3], "run `UPDATE_DOCS=1 cargo test schemas`");
}
