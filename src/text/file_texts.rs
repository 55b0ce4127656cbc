use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

/// The text of the files that findings point into, by line.
#[derive(Clone, Debug, Default)]
pub struct FileTexts(HashMap<Arc<str>, FileText>);

#[derive(Clone, Debug)]
struct FileText {
    whole: Arc<str>,
    line_starts: OnceLock<Vec<usize>>,
}

impl FileTexts {
    pub fn insert(&mut self, file: Arc<str>, whole: Arc<str>) {
        let line_starts = OnceLock::new();
        self.0.insert(file, FileText { whole, line_starts });
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(file, text)| (&**file, &*text.whole))
    }

    pub fn get(&self, file: &str) -> Option<&str> {
        self.0.get(file).map(|text| &*text.whole)
    }

    pub fn line(&self, file: &str, number: usize) -> Option<&str> {
        let FileText { whole, line_starts } = self.0.get(file)?;
        let starts = line_starts.get_or_init(|| {
            let after_breaks = whole.match_indices('\n').map(|(end, _)| end + 1);
            std::iter::once(0).chain(after_breaks).collect()
        });
        let start = *starts.get(number.checked_sub(1)?)?;
        whole[start..].lines().next()
    }
}
