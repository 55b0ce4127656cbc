//! Timelines and bars, drawn with boxes. Each branch has its own labelled row, so colour is never needed.

use jiff::Timestamp;

use crate::model::{Counts, Period, Replay, TagPeriod, by_size};
use crate::output::escape::plain;
use crate::output::phrases;
use crate::text::wording::{count, duration, moment};

const MOST_BARS: usize = 6;
const MOST_TRACKS: usize = 8;

pub struct Timeline {
    pub heading: &'static str,
    pub tracks: Vec<Track>,
    pub axis: [String; 3],
}

/// The times at which one branch had the lead.
pub struct Track {
    pub name: String,
    pub stretches: Vec<Stretch>,
}

pub struct Stretch {
    /// Both in percent of the period.
    pub left: f64,
    pub width: f64,
    pub title: String,
    pub is_forbidden: bool,
}

impl Timeline {
    pub fn new(heading: &'static str, replay: &Replay, period: Period) -> Option<Self> {
        let mut tracks: Vec<Track> = Vec::new();
        for tag_period in replay.tag_periods() {
            let branch = tag_period
                .branches
                .first()
                .map_or("pick".to_owned(), |branch| plain(branch));
            let has_room =
                tracks.len() < MOST_TRACKS || tracks.iter().any(|track| track.name == branch);
            let name = if has_room {
                branch
            } else {
                "others".to_owned()
            };
            let stretch = Stretch::new(tag_period, period);
            match tracks.iter_mut().find(|track| track.name == name) {
                Some(track) => track.stretches.push(stretch),
                None => tracks.push(Track {
                    name,
                    stretches: vec![stretch],
                }),
            }
        }
        let middle = period
            .start
            .saturating_add(period.start.duration_until(period.end) / 2)
            .ok()?;
        let axis = [period.start, middle, period.end]
            .map(|time| time.strftime("%b %-d %H:%M").to_string());
        (!tracks.is_empty()).then_some(Self {
            heading,
            tracks,
            axis,
        })
    }
}

impl Track {
    pub fn is_forbidden(&self) -> bool {
        self.stretches.iter().any(|stretch| stretch.is_forbidden)
    }
}

impl Stretch {
    fn new(tag_period: &TagPeriod, period: Period) -> Self {
        let seconds = |time: Timestamp| period.start.duration_until(time).as_secs_f64();
        let percent = |time: Timestamp| 100.0 * seconds(time) / seconds(period.end).max(1.0);
        Self {
            left: percent(tag_period.from),
            width: percent(tag_period.until) - percent(tag_period.from),
            title: format!(
                "{} from {} for {}",
                plain(&tag_period.tag),
                moment(tag_period.from),
                duration(tag_period.length())
            ),
            is_forbidden: tag_period.is_forbidden,
        }
    }
}

pub struct Bars {
    pub heading: &'static str,
    pub bars: Vec<Bar>,
    /// What has no bar.
    pub rest: Vec<String>,
}

pub struct Bar {
    pub name: String,
    pub percent: usize,
    pub tags: usize,
}

impl Bars {
    pub fn new(heading: &'static str, counts: &Counts) -> Self {
        let families = by_size(counts);
        let largest = families.first().map_or(1, |(_, tags)| *tags);
        let bar = |(name, tags): &(&str, usize)| Bar {
            name: plain(name),
            percent: (100 * tags).div_ceil(largest),
            tags: *tags,
        };
        let left_out = families.len().saturating_sub(MOST_BARS);
        Self {
            heading,
            bars: families.iter().take(MOST_BARS).map(bar).collect(),
            rest: (left_out > 0)
                .then(|| format!("and {}", count(left_out, "smaller family")))
                .into_iter()
                .chain(phrases::artifacts(counts))
                .collect(),
        }
    }
}
