import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.ImportTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreeScanner;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.Set;
import java.util.TreeSet;
import javax.lang.model.SourceVersion;
import javax.lang.model.element.Modifier;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * Has javac parse each file that it is given, and prints a line for each fact: the file's place among
 * the arguments, the kind of fact, and a name. It compiles to one class file, which the grader keeps.
 */
public final class Survey extends TreeScanner<Void, Void> {
    private static final int FIRST_WITH_ANY_MAIN = 25;

    private final Set<String> facts = new TreeSet<>();

    private Survey() {}

    public static void main(String[] paths) throws IOException {
        PrintStream out = new PrintStream(System.out, false, "UTF-8");
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
        for (int place = 0; place < paths.length; place++) {
            DiagnosticCollector<JavaFileObject> errors = new DiagnosticCollector<>();
            JavacTask task = (JavacTask) compiler.getTask(
                null, files, errors, Collections.singleton("-proc:none"), null, files.getJavaFileObjects(new File(paths[place])));
            Survey survey = new Survey();
            task.parse().forEach(survey::addFile);
            if (errors.getDiagnostics().stream().anyMatch(error -> error.getKind() == Diagnostic.Kind.ERROR)) {
                survey.facts.add("broken -");
            }
            for (String fact : survey.facts) {
                out.println(place + " " + fact);
            }
        }
        out.flush();
    }

    private void addFile(CompilationUnitTree file) {
        if (file.getPackageName() != null) {
            facts.add("package " + file.getPackageName());
        }
        for (ImportTree imported : file.getImports()) {
            facts.add("import " + imported.getQualifiedIdentifier());
        }
        for (Tree type : file.getTypeDecls()) {
            if (type instanceof ClassTree) {
                facts.add("class " + ((ClassTree) type).getSimpleName());
                addMains((ClassTree) type, "");
            }
        }
        scan(file, null);
    }

    private void addMains(ClassTree type, String outer) {
        String name = outer + type.getSimpleName();
        for (Tree member : type.getMembers()) {
            if (member instanceof ClassTree) {
                addMains((ClassTree) member, name + "$");
            } else if (member instanceof MethodTree && isMain((MethodTree) member)) {
                facts.add("main " + name);
            }
        }
    }

    private static boolean isMain(MethodTree method) {
        boolean isClassic = method.getModifiers().getFlags().contains(Modifier.STATIC)
            && method.getParameters().size() == 1
            && method.getParameters().get(0).getType().getKind() == Tree.Kind.ARRAY_TYPE;
        return method.getName().contentEquals("main")
            && (isClassic || SourceVersion.latest().ordinal() >= FIRST_WITH_ANY_MAIN);
    }

    @Override
    public Void visitIdentifier(IdentifierTree name, Void nothing) {
        facts.add("name " + name.getName());
        return null;
    }

    @Override
    public Void visitMemberSelect(MemberSelectTree select, Void nothing) {
        Tree first = select;
        while (first instanceof MemberSelectTree) {
            first = ((MemberSelectTree) first).getExpression();
        }
        if (first instanceof IdentifierTree) {
            facts.add("name " + select);
        }
        return super.visitMemberSelect(select, nothing);
    }
}
