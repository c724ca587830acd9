//! A Markdown page, as the blocks, links and headings that it has.

use std::{
    fs,
    path::{Path, PathBuf},
};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub struct Page {
    /// Its path from the root of the repository.
    pub name: String,
    pub blocks: Vec<Block>,
    /// Code within a sentence or a table.
    pub spans: Vec<Placed>,
    pub links: Vec<Placed>,
    pub headings: Vec<String>,
}

pub struct Block {
    pub language: String,
    pub text: String,
    /// That of its opening fence.
    pub line: usize,
    /// The HTML comments since the block before it.
    pub marks: Vec<String>,
}

pub struct Placed {
    pub text: String,
    pub line: usize,
}

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

impl Page {
    pub fn all() -> Vec<Self> {
        let (mut pages, mut waiting) = (Vec::new(), vec!["docs".to_owned(), "README.md".into()]);
        while let Some(name) = waiting.pop() {
            if let Ok(entries) = fs::read_dir(root().join(&name)) {
                waiting.extend(
                    entries.map(|it| format!("{name}/{}", it.unwrap().file_name().display())),
                );
            } else if name.ends_with(".md") {
                pages.push(Self::read(&name));
            }
        }
        pages
    }

    pub fn read(name: &str) -> Self {
        Self::parse(name, &fs::read_to_string(root().join(name)).unwrap())
    }

    pub fn parse(name: &str, markdown: &str) -> Self {
        let mut page = Self { name: name.to_owned(), ..Self::default() };
        let line_ends: Vec<_> = markdown.match_indices('\n').map(|(offset, _)| offset).collect();
        let (mut marks, mut gathered) = (Vec::new(), String::new());
        for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
            let line = line_ends.partition_point(|end| *end < range.start) + 1;
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    let language = match kind {
                        CodeBlockKind::Fenced(language) => language.into_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                    let marks = std::mem::take(&mut marks);
                    page.blocks.push(Block { language, text: String::new(), line, marks });
                    gathered.clear();
                }
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.last_mut().unwrap().text = gathered.clone();
                }
                Event::Start(Tag::Heading { .. } | Tag::HtmlBlock) => gathered.clear(),
                Event::End(TagEnd::Heading(_)) => page.headings.push(gathered.clone()),
                Event::End(TagEnd::HtmlBlock) => {
                    let comment = gathered.trim().strip_prefix("<!--");
                    marks
                        .extend(comment.and_then(|it| Some(it.strip_suffix("-->")?.trim().into())));
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(Placed { text: dest_url.into_string(), line });
                }
                Event::Code(code) => {
                    gathered += &code;
                    page.spans.push(Placed { text: code.into_string(), line });
                }
                Event::Text(text) | Event::Html(text) => gathered += &text,
                _ => {}
            }
        }
        page
    }
}
