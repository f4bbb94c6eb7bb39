//! Sheets as `.xlsx` and `.ods`, which hold more than their cells show.

use crate::batch_input::{HALF, RIGHT, class_lab, grades, zip};
use crate::gradebooks::batch;

/// Rows are separated by `;` and cells by `,`. A cell with `%` is a percentage, and `^` is merged
/// with the one above.
fn cells(sheet: &str) -> Vec<Vec<&str>> {
    sheet.split(';').map(|row| row.split(',').collect()).collect()
}

fn xlsx(sheet: &str) -> Vec<u8> {
    let (mut data, mut merges) = (String::new(), String::new());
    for (row, cells) in (1..).zip(cells(sheet)) {
        data += &format!("<row r='{row}'>");
        for (column, cell) in ('A'..).zip(cells) {
            match cell.trim_end_matches('%').parse::<f64>() {
                _ if cell == "^" => {
                    merges += &format!("<mergeCell ref='{column}{}:{column}{row}'/>", row - 1)
                }
                Ok(it) if cell.ends_with('%') => {
                    data += &format!("<c r='{column}{row}' s='1'><v>{}</v></c>", it / 100.0)
                }
                Ok(it) => data += &format!("<c r='{column}{row}'><v>{it}</v></c>"),
                Err(_) => {
                    data +=
                        &format!("<c r='{column}{row}' t='inlineStr'><is><t>{cell}</t></is></c>")
                }
            }
        }
        data += "</row>";
    }
    let link = |kind: &str, target: &str| {
        let kind =
            format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(
            "<Relationships><Relationship Id='r' Type='{kind}' Target='{target}'/></Relationships>"
        )
    };
    zip(&[
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml").as_bytes()),
        ("xl/workbook.xml", b"<workbook xmlns:r='r'><sheets><sheet name='s' r:id='r'/></sheets></workbook>"),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/s.xml").as_bytes()),
        ("xl/styles.xml", b"<styleSheet><cellXfs><xf numFmtId='0'/><xf numFmtId='9'/></cellXfs></styleSheet>"),
        ("xl/worksheets/s.xml", format!("<worksheet><sheetData>{data}</sheetData><mergeCells>{merges}</mergeCells></worksheet>").as_bytes()),
    ])
}

fn ods_of(rows: &str) -> Vec<u8> {
    let content = format!(
        "<office:document-content xmlns:office='o' xmlns:table='t' xmlns:text='x'><office:body>\
         <office:spreadsheet><table:table table:name='s'>{rows}</table:table></office:spreadsheet>\
         </office:body></office:document-content>"
    );
    zip(&[
        ("mimetype", b"application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", b"<manifest/>"),
        ("content.xml", content.as_bytes()),
    ])
}

fn ods(sheet: &str) -> Vec<u8> {
    let (rows, mut data) = (cells(sheet), String::new());
    for (row, cells) in rows.iter().enumerate() {
        data += "<table:table-row>";
        for (column, cell) in cells.iter().enumerate() {
            let is_merged = rows.get(row + 1).is_some_and(|below| below[column] == "^");
            let value = match cell.trim_end_matches('%').parse::<f64>() {
                _ if *cell == "^" => String::new(),
                Ok(it) if cell.ends_with('%') => {
                    format!("office:value-type='percentage' office:value='{}'", it / 100.0)
                }
                Ok(it) => format!("office:value-type='float' office:value='{it}'"),
                Err(_) => format!("office:value-type='string' office:string-value='{cell}'"),
            };
            data += &format!(
                "<table:table-cell {value} table:number-rows-spanned='{}'/>",
                if is_merged { 2 } else { 1 }
            );
        }
        data += "</table:table-row>";
    }
    ods_of(&data)
}

#[test]
fn a_workbook_s_percentages_merged_cells_and_lost_zeros_read_as_they_were_meant() {
    for save in [xlsx, ods] {
        let lab = class_lab();
        lab.write("class/00412/prog.sh", RIGHT).write("class/00413/prog.sh", HALF);
        let sheet = "Lab 3,,;Student ID,Points,Reason;412,-10%,no report;413,-0.1,^";
        batch(&lab, "--adjust", save(sheet)).exits(0).says("is not read: Lab 3");
        assert_eq!(grades(&lab), ["00412 1.8 graded", "00413 0.9 graded"]);
        lab.write("class/412/prog.sh", HALF);
        batch(&lab, "--adjust", save("id,points,reason;412,-1,no tests"))
            .exits(2)
            .says("fits several");
    }
}

#[test]
fn a_workbook_that_unfolds_past_the_limit_is_refused() {
    let lab = class_lab();
    lab.write("class/ada/prog.sh", RIGHT);
    let cell = "<table:table-cell office:value-type='float' office:value='1' table:number-columns-repeated='9000'/>";
    let rows =
        format!("<table:table-row table:number-rows-repeated='9000'>{cell}</table:table-row>");
    batch(&lab, "--adjust", ods_of(&rows)).exits(2).says("4,000,000 cells");
    batch(&lab, "--adjust", zip(&[("notes.txt", b"")])).exits(2).says("no .xlsx or .ods workbook");
}
