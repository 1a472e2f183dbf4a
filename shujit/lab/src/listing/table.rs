//! Lines in columns.

/// One line of a listing.
pub enum Line {
    /// The first is a number, and stands to the right.
    Cells(Vec<String>),
    /// It runs across the columns.
    Text(String),
}

impl Line {
    pub fn of<T: Into<String>>(cells: impl IntoIterator<Item = T>) -> Self {
        Self::Cells(cells.into_iter().map(Into::into).collect())
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }
}

/// The lines with their cells padded to one width for each column, and an empty line after them.
pub fn align(lines: &[Line]) -> String {
    let mut widths = Vec::new();
    for line in lines {
        if let Line::Cells(cells) = line {
            widths.resize(cells.len().max(widths.len()), 0);
            widths.iter_mut().zip(cells).for_each(|(width, cell)| *width = cell.chars().count().max(*width));
        }
    }
    let text_of = |line: &Line| match line {
        Line::Text(text) => text.clone(),
        Line::Cells(cells) => {
            let others: String =
                cells.iter().zip(&widths).skip(1).map(|(cell, &width)| format!("  {cell:<width$}")).collect();
            format!("{:>width$}{others}", cells[0], width = widths[0] + 1)
        }
    };
    // Names come from class files, and must not steer the terminal.
    lines.iter().map(|line| text_of(line).trim_end().replace(char::is_control, " ") + "\n").collect::<String>() + "\n"
}
